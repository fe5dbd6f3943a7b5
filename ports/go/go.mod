module twinstep-go

go 1.22
