// Stands between the library and the system's allocator and threads, by the linker's --wrap.
#ifndef REPLAY_FAULTS_H
#define REPLAY_FAULTS_H

// Counts requests afresh, and makes the one of this number fail. 0 means none.
void fail_request(long number);

long requests_made(void);
long blocks_in_use(void);

#endif
