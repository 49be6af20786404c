// Fills, copies and drops standard containers: bench_containers COUNT

#include "support.h"

#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

struct Record {
    std::string name;
    std::vector<size_t> values;
};

void handle_request(uint64_t *random) {
    std::map<size_t, std::shared_ptr<Record>> by_id;
    std::unordered_map<size_t, std::list<std::string>> groups;
    size_t records = random_size(random, 8, 5);
    for (size_t id = 0; id < records; id++) {
        auto record = std::make_shared<Record>();
        record->name.assign(random_size(random, 16, 3), 'x');
        for (size_t value = random_below(random, 12); value > 0; value--)
            record->values.push_back(value);
        groups[random_below(random, records)].push_back(record->name);
        by_id.emplace(id, std::move(record));
    }

    std::vector<std::unique_ptr<Record>> reply;
    reply.reserve(records);
    for (const auto &entry : by_id)
        reply.push_back(std::make_unique<Record>(*entry.second));
    if (reply.back()->name != by_id.at(records - 1)->name)
        fail("a record lost its contents");
}

void *serve(void *count) {
    uint64_t random = 1;
    for (size_t left = strtoull(static_cast<char *>(count), nullptr, 10); left > 0; left--)
        handle_request(&random);
    return nullptr;
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 2)
        fail("usage: bench_containers COUNT");
    call_nested(serve, argv[1]);
}
