"""What the host offers a step. All but the log needs a grant."""
