"""LSTM and GRU networks."""
