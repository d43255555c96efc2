"""What plait.h promises to programs that are already compiled."""
