package pgahead.postgres.client;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CRL;
import java.security.cert.CertStore;
import java.security.cert.CertificateFactory;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** Checks a server's certificate as OpenSSL does for libpq, which is stricter than Java's usual way. */
final class TrustedRoots {
    @FunctionalInterface
    interface Parser<T> {
        Collection<? extends T> parse(CertificateFactory factory, InputStream bytes) throws GeneralSecurityException;
    }

    private TrustedRoots() {}

    /** With any lists of revoked certificates, every certificate of the chain needs a current one from its issuer. */
    static TrustManager read(Path roots, List<Path> revocationLists) throws GeneralSecurityException {
        if (!Files.exists(roots)) {
            throw new BadInputException("the server's certificate cannot be checked, since " + roots
                    + " does not exist; name the authority's certificate with sslrootcert");
        }
        List<X509Certificate> certificates = certificatesIn(roots);
        // Java would trust an intermediate or an expired authority just because it is in the file.
        Set<TrustAnchor> anchors = certificates.stream()
                .filter(next -> next.getSubjectX500Principal().equals(next.getIssuerX500Principal())
                        && next.getNotAfter().toInstant().isAfter(Instant.now()))
                .map(root -> new TrustAnchor(root, null))
                .collect(Collectors.toSet());
        if (anchors.isEmpty()) {
            throw new BadInputException(roots + " has no root certificate that is still valid");
        }
        List<Object> known = new ArrayList<>(certificates);
        revocationLists.forEach(
                path -> known.addAll(TrustedRoots.<CRL>parseAll(path, CertificateFactory::generateCRLs)));
        PKIXBuilderParameters parameters = new PKIXBuilderParameters(anchors, new X509CertSelector());
        parameters.addCertStore(CertStore.getInstance("Collection", new CollectionCertStoreParameters(known)));
        parameters.setRevocationEnabled(!revocationLists.isEmpty());
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init(new CertPathTrustManagerParameters(parameters));
        return factory.getTrustManagers()[0];
    }

    static List<X509Certificate> certificatesIn(Path path) {
        return parseAll(
                path,
                (factory, bytes) -> factory.generateCertificates(bytes).stream()
                        .map(X509Certificate.class::cast)
                        .toList());
    }

    /** OpenSSL finds a directory's files by the names that {@code openssl rehash} gives them. */
    private static <T> List<T> parseAll(Path path, Parser<T> parser) {
        List<T> all = new ArrayList<>();
        try (Stream<Path> files = Files.isDirectory(path)
                ? Files.list(path)
                        .filter(file -> String.valueOf(file.getFileName()).matches("\\p{XDigit}{8}\\.r?\\d+"))
                : Stream.of(path)) {
            for (Path file : files.toList()) {
                byte[] text = InputFiles.readText(file, 16 * Units.MB).getBytes(StandardCharsets.UTF_8);
                all.addAll(parser.parse(CertificateFactory.getInstance("X.509"), new ByteArrayInputStream(text)));
            }
            return all;
        } catch (IOException failure) {
            throw InputFiles.unreadable(path, failure);
        } catch (GeneralSecurityException failure) {
            throw new BadInputException("cannot read " + path + " as PEM: " + failure.getMessage(), failure);
        }
    }
}
