# The benchmark's workloads.
