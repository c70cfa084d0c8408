"""The sample models, one module each."""
