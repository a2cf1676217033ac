// The files of small Go projects.

export const MAIN = "package main\n\nfunc main() {}\n";
export const MODULE = { "go.mod": "module example.com/search/v2\n\ngo 1.18\n" };
export const LIBRARY = { "scan/scan.go": "package scan\n", "scan/scan_test.go": "package scan\n" };
