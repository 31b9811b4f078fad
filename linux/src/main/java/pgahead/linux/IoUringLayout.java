package pgahead.linux;

/** Offsets and constants of the kernel's io_uring interface. */
final class IoUringLayout {
    // struct io_uring_params. The *_AT fields hold offsets into the mapped rings.
    static final long PARAMS_BYTES = 120;
    static final long SQ_ENTRIES = 0;
    static final long CQ_ENTRIES = 4;
    static final long SETUP_FLAGS = 8;
    static final long FEATURES = 20;
    static final long SQ_TAIL_AT = 44;
    static final long SQ_FLAGS_AT = 56;
    static final long SQ_ARRAY_AT = 64;
    static final long CQ_HEAD_AT = 80;
    static final long CQ_TAIL_AT = 84;
    static final long CQES_AT = 100;

    // struct io_uring_sqe
    static final long SQE_BYTES = 64;
    static final long SQE_OPCODE = 0;
    static final long SQE_FLAGS = 1;
    static final long SQE_DESCRIPTOR = 4;
    static final long SQE_OFFSET = 8;
    static final long SQE_ADDRESS = 16;
    static final long SQE_LENGTH = 24;
    static final long SQE_OPERATION_FLAGS = 28;
    static final long SQE_USER_DATA = 32;

    // struct io_uring_cqe
    static final long CQE_BYTES = 16;
    static final long CQE_USER_DATA = 0;
    static final long CQE_RESULT = 8;

    static final long MMAP_RINGS = 0;
    static final long MMAP_SQES = 0x10000000L;

    static final int SETUP_CQSIZE = 1 << 3;
    static final int SETUP_COOP_TASKRUN = 1 << 8;
    static final int SETUP_TASKRUN_FLAG = 1 << 9;

    static final int FEATURE_SINGLE_MMAP = 1;
    static final int FEATURE_SUBMIT_STABLE = 1 << 2;
    /** Arrived in Linux 5.6, together with the plain read and advice operations. */
    static final int FEATURE_CURRENT_POSITION = 1 << 3;

    static final int SQ_FLAG_TASKRUN = 1 << 2;
    static final int ENTER_GETEVENTS = 1;

    static final byte OP_READV = 1;
    static final byte OP_READ = 22;
    static final byte OP_FADVISE = 24;
    static final byte SQE_FLAG_ASYNC = 1 << 4;

    private IoUringLayout() {}
}
