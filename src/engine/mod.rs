//! Every rule, with no JS types, no async and no clock.
