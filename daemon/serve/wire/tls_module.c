#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "serve/wire/tls.h"

enum {
	/* A client takes many records in one read. */
	CLIENT_READ_BYTES = 256 << 10
};

struct rt_tls_session {
	SSL *ssl;
	rt_key_judge *judge;
	void *context;
};

RT_DEFINE_CLEANUP(EVP_PKEY, EVP_PKEY_free)
RT_DEFINE_CLEANUP(X509, X509_free)
RT_DEFINE_CLEANUP(SSL_CTX, SSL_CTX_free)

static bool public_part(const EVP_PKEY *pair, struct rt_key *key)
{
	size_t size = sizeof(key->bytes);
	return pair && EVP_PKEY_is_a(pair, "ED25519") &&
	       EVP_PKEY_get_raw_public_key(pair, key->bytes, &size) == 1;
}

/* It appears whole, and of two that are made at once the first stays. */
static struct rt_error *make_key(const char *path)
{
	RT_CLEANUP(EVP_PKEY_free_at) EVP_PKEY *pair = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
	char *name;
	if (!pair || asprintf(&name, "%s.XXXXXX", path) < 0)
		return rt_error_no_memory();
	RT_CLEANUP(rt_free) char *draft = name;
	RT_CLEANUP(rt_close_fd) int fd = mkstemp(draft);
	if (fd < 0)
		return rt_error_system(errno, "cannot write the key %s", path);
	BIO *out = BIO_new_fd(fd, BIO_NOCLOSE);
	bool made = out && PEM_write_bio_PrivateKey(out, pair, NULL, NULL, 0, NULL, NULL) &&
		    fsync(fd) == 0 && (link(draft, path) == 0 || errno == EEXIST);
	int failure = errno;
	BIO_free(out);
	unlink(draft);
	return made ? NULL : rt_error_system(failure, "cannot write the key %s", path);
}

/* Stands for all of OpenSSL's checks: a certificate only carries the key. */
static int judge_peer(X509_STORE_CTX *chain, void *unused)
{
	(void)unused;
	const SSL *ssl = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
	const struct rt_tls_session *session = SSL_get_app_data(ssl);
	struct rt_key key;
	if (public_part(X509_get0_pubkey(X509_STORE_CTX_get0_cert(chain)), &key) &&
	    session->judge(session->context, &key))
		return 1;
	X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
	return 0;
}

static bool configure(SSL_CTX *tls, EVP_PKEY *pair)
{
	SSL_CTX_set_verify(tls, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
	SSL_CTX_set_cert_verify_callback(tls, judge_peer, NULL);
	/* A resumed session would skip the check of its key. */
	SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
	/* Every message states its size, so a cut is seen without TLS's own farewell. */
	SSL_CTX_set_options(tls, SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
	SSL_CTX_set_mode(tls, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_NO_AUTO_CHAIN);
	RT_CLEANUP(X509_free_at) X509 *carrier = X509_new();
	return carrier && X509_gmtime_adj(X509_getm_notBefore(carrier), 0) &&
	       X509_gmtime_adj(X509_getm_notAfter(carrier), 0) && X509_set_pubkey(carrier, pair) &&
	       X509_sign(carrier, pair, NULL) && SSL_CTX_use_certificate(tls, carrier) &&
	       SSL_CTX_use_PrivateKey(tls, pair) && SSL_CTX_set_num_tickets(tls, 0) &&
	       SSL_CTX_set_min_proto_version(tls, TLS1_3_VERSION) &&
	       SSL_CTX_set_ciphersuites(tls, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256");
}

static struct rt_error *open_identity(const char *path, bool create, struct rt_key *key,
				      struct rt_tls_identity **out)
{
	if (create && access(path, F_OK) < 0)
		RT_TRY(make_key(path));
	RT_CLEANUP(fclose_at) FILE *file = fopen(path, "re");
	struct stat status;
	if (!file || fstat(fileno(file), &status) < 0)
		return rt_error_system(errno, "cannot read the key %s", path);
	if (status.st_mode & (S_IRWXG | S_IRWXO))
		return rt_error_new("others have access to the key %s; 'chmod 600' it", path);
	RT_CLEANUP(EVP_PKEY_free_at) EVP_PKEY *pair = PEM_read_PrivateKey(file, NULL, NULL, "");
	if (!public_part(pair, key))
		return rt_error_new("%s is not an Ed25519 key; remove it, and enrol again", path);
	RT_CLEANUP(SSL_CTX_free_at) SSL_CTX *tls = SSL_CTX_new(TLS_method());
	if (!tls || !configure(tls, pair))
		return rt_error_new("cannot set up TLS: %s",
				    ERR_reason_error_string(ERR_get_error()) ?: "no reason given");
	*out = (struct rt_tls_identity *)RT_TAKE(tls);
	return NULL;
}

static void close_identity(struct rt_tls_identity *identity)
{
	SSL_CTX_free((SSL_CTX *)identity);
}

static void end(struct rt_tls_session *session)
{
	SSL_free(session->ssl);
	free(session);
}

static struct rt_tls_session *begin(struct rt_tls_identity *identity, int fd, bool as_server,
				    rt_key_judge *judge, void *context)
{
	struct rt_tls_session *session = malloc(sizeof(*session));
	if (!session)
		return NULL;
	*session = (struct rt_tls_session){SSL_new((SSL_CTX *)identity), judge, context};
	if (!session->ssl || !SSL_set_fd(session->ssl, fd) ||
	    !SSL_set_app_data(session->ssl, session)) {
		end(session);
		return NULL;
	}
	if (as_server) {
		SSL_set_accept_state(session->ssl);
	} else {
		SSL_set_connect_state(session->ssl);
		SSL_set_read_ahead(session->ssl, 1);
		SSL_set_default_read_buffer_len(session->ssl, CLIENT_READ_BYTES);
	}
	return session;
}

/* SSL_get_error() would take one that another connection has left for this one's. */
static void forget_errors(void)
{
	ERR_clear_error();
	errno = 0;
}

static ssize_t outcome(const struct rt_tls_session *session, int result, uint32_t *awaited)
{
	if (result > 0)
		return result;
	int code = errno ?: ECONNRESET;
	int failure = SSL_get_error(session->ssl, result);
	bool refused = ERR_GET_REASON(ERR_peek_error()) == SSL_R_SSLV3_ALERT_BAD_CERTIFICATE;
	if (failure == SSL_ERROR_ZERO_RETURN)
		return 0;
	*awaited = failure == SSL_ERROR_WANT_WRITE ? POLLOUT : POLLIN;
	if (failure == SSL_ERROR_WANT_READ || failure == SSL_ERROR_WANT_WRITE)
		code = code == EINTR ? EINTR : EAGAIN;
	else if (failure != SSL_ERROR_SYSCALL)
		code = refused ? EKEYREJECTED : EPROTO;
	errno = code;
	return -1;
}

static ssize_t handshake(struct rt_tls_session *session, uint32_t *awaited)
{
	forget_errors();
	return outcome(session, SSL_do_handshake(session->ssl), awaited);
}

static ssize_t read_some(struct rt_tls_session *session, void *bytes, size_t size,
			 uint32_t *awaited)
{
	forget_errors();
	return outcome(session, SSL_read(session->ssl, bytes, (int)size), awaited);
}

static ssize_t write_some(struct rt_tls_session *session, const void *bytes, size_t size,
			  uint32_t *awaited)
{
	forget_errors();
	return outcome(session, SSL_write(session->ssl, bytes, (int)size), awaited);
}

const struct rt_tls rt_tls_module = {
	open_identity, close_identity, begin, end, handshake, read_some, write_some,
};
