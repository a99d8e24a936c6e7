"""The dtypes of tensors, where the source decides them."""
