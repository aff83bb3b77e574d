// The limit for an HTTP/2 server on this kernel, and proof that the load can outrun
// the others: one epoll loop that reads only the headers of frames.
//
//	cc -O2 -o h2 h2.c && ./h2 PORT FRAMES
//
// It answers each END_STREAM with FRAMES, given in hex, on that stream. It gives back
// the connection's window, and trusts the client's to be open.
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DATA = 0, HEADERS = 1, SETTINGS = 4, END_STREAM = 1, ACK = 1, HEADER = 9, PREFACE = 24, MAX_REPLY = 512 };

static unsigned char in[1 << 16], reply[MAX_REPLY], out[(sizeof in / HEADER + 2) * MAX_REPLY];
static long reply_size;

static struct connection {
	long skip, used; // of the current payload, and of the window
	unsigned char header[HEADER], have;
} connections[1 << 16];

static long length(unsigned char *header) { return header[0] << 16 | header[1] << 8 | header[2]; }

// Appends the answer to the frame that c has just finished.
static unsigned char *answer(struct connection *c, unsigned char *end) {
	int type = c->header[3], flags = c->header[4];
	if (type == SETTINGS && !(flags & ACK)) {
		static const unsigned char own_and_ack[2 * HEADER] = {[3] = SETTINGS, [HEADER + 3] = SETTINGS, ACK};
		memcpy(end, own_and_ack, sizeof own_and_ack);
		return end + sizeof own_and_ack;
	}
	if (type == DATA) c->used += length(c->header);
	if (type > HEADERS || !(flags & END_STREAM)) return end;
	memcpy(end, reply, reply_size);
	for (long i = 0; i < reply_size; i += HEADER + length(reply + i)) memcpy(end + i + 5, c->header + 5, 4);
	return end + reply_size;
}

static void serve(int fd, long n) {
	struct connection *c = &connections[fd];
	unsigned char *end = out;
	for (long i = 0; i < n;) {
		if (c->skip) {
			long skipped = c->skip < n - i ? c->skip : n - i;
			c->skip -= skipped, i += skipped;
		} else {
			c->header[c->have++] = in[i++];
			if (c->have == HEADER) c->skip = length(c->header);
		}
		if (c->have == HEADER && !c->skip) end = answer(c, end), c->have = 0;
	}
	if (c->used >= 1 << 14) {
		unsigned char update[HEADER + 4] = {0, 0, 4, 8, [HEADER + 1] = c->used >> 16, c->used >> 8, c->used};
		memcpy(end, update, sizeof update);
		end += sizeof update, c->used = 0;
	}
	if (end > out) send(fd, out, end - out, MSG_NOSIGNAL);
}

int main(int argc, char **argv) {
	if (argc != 3 || (reply_size = strlen(argv[2]) / 2) > MAX_REPLY) {
		fputs("usage: h2 PORT FRAMES, with at most 512 bytes of frames\n", stderr);
		return 2;
	}
	for (long i = 0; i < reply_size; i++) sscanf(argv[2] + 2 * i, "%2hhx", &reply[i]);

	int on = 1, listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), epoll = epoll_create1(0);
	struct sockaddr_in addr = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[1])), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on); // connections inherit it
	if (bind(listener, (void *)&addr, sizeof addr) || listen(listener, 4096) ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &(struct epoll_event){EPOLLIN, {.fd = listener}})) {
		perror("ceiling");
		return 1;
	}

	for (struct epoll_event events[1024];;) {
		int ready = epoll_wait(epoll, events, 1024, -1);
		for (int i = 0; i < ready; i++) {
			int fd = events[i].data.fd;
			if (fd == listener) {
				// Connections block, so that send takes everything with no buffer here.
				while ((fd = accept(listener, NULL, NULL)) >= 0) {
					if (fd >= (int)(sizeof connections / sizeof *connections)) {
						close(fd);
						continue;
					}
					connections[fd] = (struct connection){.skip = PREFACE};
					epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
				}
				continue;
			}
			long n = recv(fd, in, sizeof in, MSG_DONTWAIT);
			if (n > 0) serve(fd, n);
			else if (n == 0 || errno != EAGAIN) close(fd);
		}
	}
}
