module twinstep

go 1.22
