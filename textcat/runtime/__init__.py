"""How work runs on the machine: compiled kernels, vector instructions, threads and memory."""
