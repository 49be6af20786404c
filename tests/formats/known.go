// Writes Go's own heap, allocs and CPU profiles of known work into a directory.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/pprof"
)

var kept, last []byte
var sum uint64

func keep()  { kept = make([]byte, 8<<20) }
func churn() { last = make([]byte, 16<<20); last = nil }

func spin(context.Context) {
	for i := uint64(0); i < 100_000_000; i++ {
		sum = sum*31 + i
	}
}

func create(name string) *os.File {
	file, err := os.Create(os.Args[1] + "/" + name)
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 1
	keep()
	churn()
	runtime.GC()
	runtime.GC()
	pprof.Lookup("heap").WriteTo(create("heap"), 0)
	pprof.Lookup("allocs").WriteTo(create("allocs"), 0)
	pprof.StartCPUProfile(create("cpu"))
	pprof.Do(context.Background(), pprof.Labels("job", "spin"), spin)
	pprof.StopCPUProfile()
}
