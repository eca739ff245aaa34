"""Reading a recording: what each head did, where a value came from, and how to say so."""
