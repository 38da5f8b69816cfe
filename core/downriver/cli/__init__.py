"""The command line, the demo, and the supervision of server and worker processes."""
