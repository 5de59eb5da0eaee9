"""What the commands do, without the printing."""
