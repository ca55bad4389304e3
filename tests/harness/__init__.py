"""What tests share to read, transform and run a program."""
