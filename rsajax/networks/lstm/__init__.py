"""A fast LSTM, with the packing of utterances that it needs."""
