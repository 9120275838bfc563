"""Between steps and the contract's records and buffers."""
