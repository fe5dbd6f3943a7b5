module adapters

go 1.22

require twinstep v0.0.0

replace twinstep => ../kit
