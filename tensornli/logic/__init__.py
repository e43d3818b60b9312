"""Relations, lexicons and exact reasoning about sentences. No JAX."""
