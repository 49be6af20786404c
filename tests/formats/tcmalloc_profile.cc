#include <dlfcn.h>
#include <gperftools/malloc_extension.h>

#include <cstdio>

// tcmalloc is looked up, not linked, since the same program runs on other allocators.
extern "C" void save_tcmalloc_profile(bool growth, const char *path) {
    auto instance = reinterpret_cast<MallocExtension *(*)()>(
        dlsym(RTLD_DEFAULT, "_ZN15MallocExtension8instanceEv"));
    std::string text;
    if (growth)
        instance()->GetHeapGrowthStacks(&text);
    else
        instance()->GetHeapSample(&text);
    FILE *file = std::fopen(path, "w");
    std::fputs(text.c_str(), file);
    std::fclose(file);
}
