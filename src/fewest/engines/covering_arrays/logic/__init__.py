"""What makes a row valid, and solvers that find or repair one."""
