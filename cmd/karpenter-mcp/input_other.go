//go:build !linux

package main

import "os"

func pollable(in *os.File, _ ...*os.File) (file *os.File, restore func()) { return in, func() {} }
