package loop_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/loopgen/loopgen/runtime/loop"
)

func ExampleGroup() {
	g, err := loop.NewGroup(loop.GroupConfig{Name: "worker", Threads: 2})
	if err != nil {
		log.Fatal(err)
	}
	counts := make([]int, g.Len()) // each is used by one loop, so needs no lock
	for range 10 {
		l := g.Next()
		if err := l.Execute(func() { counts[l.Index()]++ }); err != nil {
			log.Fatal(err)
		}
	}
	g.Shutdown(0, 5*time.Second)
	<-g.Done()
	fmt.Println(counts, g.State())
	// Output: [5 5] terminated
}

func ExampleSubmit() {
	g, err := loop.NewGroup(loop.GroupConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Shutdown(0, 5*time.Second)

	answer := loop.Submit(g.Next(), func() (int, error) { return 6 * 7, nil })
	fmt.Println(answer.Wait(context.Background()))
	// Output: 42 <nil>
}

func ExampleInvokeAny() {
	g, err := loop.NewGroup(loop.GroupConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Shutdown(0, 5*time.Second)

	fmt.Println(loop.InvokeAny(context.Background(), g,
		func() (string, error) { return "", errors.New("not in this shard") },
		func() (string, error) { return "found", nil },
	))
	// Output: found <nil>
}

func ExampleLoop_ScheduleAtFixedRate() {
	g, err := loop.NewGroup(loop.GroupConfig{})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Shutdown(0, 5*time.Second)

	left := 3
	countdown := g.Next().ScheduleAtFixedRate(0, time.Millisecond, func() error {
		if left == 0 {
			return errors.New("lift-off") // an error ends the schedule
		}
		fmt.Println(left)
		left--
		return nil
	})
	_, err = countdown.Wait(context.Background())
	fmt.Println(err)
	// Output:
	// 3
	// 2
	// 1
	// lift-off
}
