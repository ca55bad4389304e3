"""What holds of loops. Nothing here changes the IR."""
