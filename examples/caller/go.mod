module example.com/caller

go 1.26.8
