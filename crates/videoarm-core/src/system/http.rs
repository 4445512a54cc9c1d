//! HTTP requests, with time-outs, proxies and the system's certificates.
