package main

import "fmt"

var recent [500][]int

func main() {
	for i := 0; i < 500000; i++ {
		recent[i%len(recent)] = make([]int, 20)
	}
	var line string
	fmt.Scan(&line)
	fmt.Println(line)
}
