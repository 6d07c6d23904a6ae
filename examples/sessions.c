/* A server that keeps growing. Each request takes two blocks, and one is never given back. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REQUESTS = 200000, REPLY_SIZE = 16000 };

struct session {
	struct session *next;
	char user[792];
};
static struct session *sessions;
static char *volatile reply;

__attribute__((noinline)) static void log_in(int request)
{
	struct session *session = calloc(1, sizeof *session); /* SITE:session */
	snprintf(session->user, sizeof session->user, "user %d", request);
	session->next = sessions;
	sessions = session;
}

__attribute__((noinline)) static void answer(void)
{
	reply = malloc(REPLY_SIZE); /* SITE:reply */
	strncpy(reply, sessions->user, REPLY_SIZE);
	free(reply);
}

int main(void)
{
	for (int request = 0; request < REQUESTS; request++) {
		log_in(request);
		answer();
	}
	fprintf(stderr, "bytes session %zu\n", REQUESTS * sizeof *sessions);
	return 0;
}
