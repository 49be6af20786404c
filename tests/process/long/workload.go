// Go runs on small stacks, preempts by signal and has a handler of its own for SIGPROF.
package main

/*
#include <stdlib.h>
#include <string.h>
__attribute__((noinline)) static size_t fill_in_c(int size) {
    char *volatile block = calloc(size + 1, 1);
    memset(block, 'x', size);
    size_t length = strlen(block);
    free(block);
    return length;
}
*/
import "C"

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/pprof"
	"syscall"
	"time"
)

func work(results chan<- int) {
	total, table := 0, map[int]string{}
	for i := 0; i < 50000; i++ {
		total += int(C.fill_in_c(C.int(i)))
		table[i] = fmt.Sprint(i)
	}
	defer func() { results <- total + len(table) + len(fmt.Sprint(recover())) }()
	var nowhere *int
	total += *nowhere
}

func main() {
	fmt.Println(pprof.StartCPUProfile(io.Discard))
	results := make(chan int)
	for i := 0; i < 8; i++ {
		go work(results)
	}
	for i := 0; i < 8; i++ {
		fmt.Println(<-results)
	}
	pprof.StopCPUProfile()
	fmt.Println(exec.Command("false").Run())
	if os.Args[1] == "c-exit" {
		C.exit(3)
	}
	syscall.Kill(os.Getpid(), syscall.SIGTERM)
	time.Sleep(time.Minute)
}
