// GET /plaintext on h2o's library, in one thread. A handler in C is its fastest way to
// give a response: the h2o command can only read a file or run mruby.
//
//	cc -O2 -o plaintext plaintext.c -lh2o-evloop && ./plaintext PORT
#define H2O_USE_LIBUV 0
#include <h2o.h>
#include <netinet/in.h>
#include <signal.h>

static h2o_globalconf_t config;
static h2o_context_t context;
static h2o_accept_ctx_t accepting;

static int plaintext(h2o_handler_t *self, h2o_req_t *req) {
	static h2o_generator_t generator;
	h2o_iovec_t body = h2o_iovec_init(H2O_STRLIT("Hello, World!"));
	if (!h2o_memis(req->method.base, req->method.len, H2O_STRLIT("GET"))) {
		h2o_send_error_405(req, "Method Not Allowed", "method not allowed", 0);
		return 0;
	}
	req->res.status = 200;
	req->res.reason = "OK";
	req->res.content_length = body.len;
	h2o_add_header(&req->pool, &req->res.headers, H2O_TOKEN_CONTENT_TYPE, NULL, H2O_STRLIT("text/plain; charset=utf-8"));
	h2o_start_response(req, &generator);
	h2o_send(req, &body, 1, H2O_SEND_STATE_FINAL);
	return 0;
}

static void on_accept(h2o_socket_t *listener, const char *err) {
	for (h2o_socket_t *s; !err && (s = h2o_evloop_socket_accept(listener));) h2o_accept(&accepting, s);
}

int main(int argc, char **argv) {
	if (argc != 2) {
		fputs("usage: plaintext PORT\n", stderr);
		return 2;
	}
	signal(SIGPIPE, SIG_IGN);
	h2o_config_init(&config);
	config.server_name = h2o_iovec_init("", 0); // the others send no Server either
	config.http2.idle_timeout = 3600 * 1000;    // its connections wait while the others warm up
	h2o_hostconf_t *host = h2o_config_register_host(&config, h2o_iovec_init(H2O_STRLIT("default")), 65535);
	h2o_create_handler(h2o_config_register_path(host, "/plaintext", 0), sizeof(h2o_handler_t))->on_req = plaintext;
	h2o_context_init(&context, h2o_evloop_create(), &config);
	accepting = (h2o_accept_ctx_t){.ctx = &context, .hosts = config.hosts};

	int on = 1, listener = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr_in addr = {.sin_family = AF_INET, .sin_port = htons(atoi(argv[1])), .sin_addr = {htonl(INADDR_LOOPBACK)}};
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	if (bind(listener, (void *)&addr, sizeof addr) || listen(listener, 4096)) {
		perror("h2o");
		return 1;
	}
	h2o_socket_read_start(h2o_evloop_socket_create(context.loop, listener, H2O_SOCKET_FLAG_DONT_READ), on_accept);
	for (;;) h2o_evloop_run(context.loop, INT32_MAX);
}
