"""What meshbuf.h declares."""
