# Renders the manuals of COUNT modules of the standard library, and indexes their words.
use strict;
use warnings;
use Config;
use Pod::Text;

my @paths = sort glob "$Config{privlibexp}/*.pm $Config{privlibexp}/*/*.pm";
my %places;
for my $number (0 .. $ARGV[0] - 1) {
    my $parser = Pod::Text->new(errors => 'none');
    $parser->output_string(\my $text);
    $parser->parse_file($paths[$number % @paths]);
    my $position = 0;
    push @{$places{lc $_}}, [$number, $position++] for ($text // '') =~ /\w+/g;
}
print scalar(keys %places), "\n";
