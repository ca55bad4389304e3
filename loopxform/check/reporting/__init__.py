"""The results of a check, and how much of a program its runs covered."""
