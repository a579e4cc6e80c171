// The largest of some distances, and the sums of their 3rd, 6th and 12th powers as shares of it. The
// powers themselves would not fit a float.
struct Pool {
    float largest;
    float third;
    float sixth;
    float twelfth;
};

FN Pool merged(Pool a, Pool b) {
    if (a.largest < b.largest) {
        Pool smaller = a;
        a = b;
        b = smaller;
    }
    float ratio = b.largest * reciprocal(max(a.largest, 1e-30f)), cube = ratio * ratio * ratio, sixth = cube * cube;
    Pool both = {a.largest, a.third + b.third * cube, a.sixth + b.sixth * sixth, a.twelfth + b.twelfth * (sixth * sixth)};
    return both;
}

SHARED Pool pools_of_threads[GROUP_SIZE];

// The first thread gets that of all. All threads must call it.
FN Pool of_group(Pool pool) {
    UNROLL for (int rest = GROUP_SIZE / 4; rest >= 1; rest /= 4) {
        if (THREAD >= rest && THREAD < 4 * rest) pools_of_threads[THREAD] = pool;
        barrier();
        if (THREAD < rest) {
            UNROLL for (int other = 1; other < 4; other++) pool = merged(pool, pools_of_threads[THREAD + other * rest]);
        }
    }
    return pool;
}

FN void store_pool(uint word, uint stride, Pool pool) {
    store_float(word, pool.largest);
    store_float(word + stride, pool.third);
    store_float(word + 2u * stride, pool.sixth);
    store_float(word + 3u * stride, pool.twelfth);
}
