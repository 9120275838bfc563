// A Samovar plugin. Each of the other files registers one step type.
package main

// Samovar calls the steps, and never main.
func main() {}
