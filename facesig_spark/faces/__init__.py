"""Raw video to quartets: decoding, detection, embedding and identities. Needs the `video` extra."""
