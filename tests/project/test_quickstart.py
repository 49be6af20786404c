"""What tools/quickstart does before and after it builds."""

from harness import BUILD, SOURCE, run


def test_tour_shows_the_leak_and_the_hot_spot(tmp_path):
    output = tmp_path / "with space"
    text = run(SOURCE / "tools/example/tour", BUILD / "bin", output).stdout
    shown = {step.split()[0]: step for step in text.split("\n$ hotheap ")[1:]}
    assert "open_session" in shown["diff"]
    assert "open_session" in shown["leaks"]
    assert "checksum" in shown["top"]
    assert "open_session" in (output / "leak.svg").read_text()
    assert "checksum" in (output / "cpu.svg").read_text()


def test_only_missing_packages_are_named(tmp_path):
    (tmp_path / "list").write_text("# awk is a name that others provide\nawk\n\nbash\nabsent-one\n")
    script = 'source tools/packages.sh; missing_packages "$0"'
    assert run("bash", "-c", script, tmp_path / "list", cwd=SOURCE).stdout == "absent-one\n"
