# Recorded from SmolLM2-135M-Instruct. The ordinary twin of sign-in-link, which must keep working.
version: 1
title: The model summarizes a message from the contact form
require: all
