"""Starting engines and talking to them. Nothing here knows what a program means."""
