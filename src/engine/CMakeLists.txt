# Of `sources` it uses only the interface, and so links no codec.
hmax_module(engine hmax_system hmax_reference hmax_cpu hmax_cuda)
