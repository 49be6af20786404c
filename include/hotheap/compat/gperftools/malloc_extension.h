/* The C++ spelling of malloc_extension_c.h, which describes most of these, and a few calls more. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string>
#include <vector>

static const int kMallocHistogramSize = 64;
typedef std::string MallocExtensionWriter;

class SysAllocator;

namespace base {
struct MallocRange {
    enum Type { INUSE, FREE, UNMAPPED, UNKNOWN };
    uintptr_t address;
    size_t length;
    Type type;
    double fraction;
};
} // namespace base

/* The library implements this in C, so the order of the virtual functions is fixed. */
class __attribute__((visibility("default"))) MallocExtension {
  public:
    enum Ownership { kUnknownOwnership, kOwned, kNotOwned };
    struct FreeListInfo {
        size_t min_object_size, max_object_size, total_bytes_free;
        const char *type;
    };
    typedef void RangeFunction(void *argument, const base::MallocRange *range);

    static MallocExtension *instance();
    static void Initialize();

    virtual ~MallocExtension();
    virtual bool VerifyAllMemory();
    virtual bool VerifyNewMemory(const void *block);
    virtual bool VerifyArrayNewMemory(const void *block);
    virtual bool VerifyMallocMemory(const void *block);
    virtual bool MallocMemoryStats(int *blocks, size_t *total, int histogram[kMallocHistogramSize]);
    virtual void GetStats(char *text, int capacity);
    /* Appends a heap profile, if TCMALLOC_SAMPLE_PARAMETER is set or the heap profiler runs. */
    virtual void GetHeapSample(MallocExtensionWriter *text);
    /* Appends a line that says that there are none. */
    virtual void GetHeapGrowthStacks(MallocExtensionWriter *text);
    /* Reports none. */
    virtual void Ranges(void *argument, RangeFunction function);
    virtual bool GetNumericProperty(const char *name, size_t *value);
    virtual bool SetNumericProperty(const char *name, size_t value);
    virtual void MarkThreadIdle();
    virtual void MarkThreadBusy();
    /* There is none, and none can be set. */
    virtual SysAllocator *GetSystemAllocator();
    virtual void SetSystemAllocator(SysAllocator *allocator);
    virtual void ReleaseToSystem(size_t bytes);
    virtual void ReleaseFreeMemory();
    virtual void SetMemoryReleaseRate(double rate);
    virtual double GetMemoryReleaseRate();
    virtual size_t GetEstimatedAllocatedSize(size_t size);
    virtual size_t GetAllocatedSize(const void *block);
    virtual Ownership GetOwnership(const void *block);
    /* Replaces the contents of `lists` with where the free bytes are. */
    virtual void GetFreeListSizes(std::vector<FreeListInfo> *lists);
    /* Both return NULL. */
    virtual void **ReadStackTraces(int *sample_period);
    virtual void **ReadHeapGrowthStackTraces();
    virtual size_t GetThreadCacheSize();
    virtual void MarkThreadTemporarilyIdle();
};
