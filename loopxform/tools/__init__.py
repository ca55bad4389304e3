"""The commands `loopxform-opt` and `loopxform-check`."""
