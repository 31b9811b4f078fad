package pgahead.postgres.client;

import java.io.IOException;
import java.io.StringReader;
import java.net.Socket;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.X509ExtendedKeyManager;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.DERNull;
import org.bouncycastle.asn1.pkcs.PKCSObjectIdentifiers;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x9.X9ObjectIdentifiers;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8DecryptorProviderBuilder;
import org.bouncycastle.openssl.jcajce.JcePEMDecryptorProviderBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.pkcs.PKCSException;
import org.bouncycastle.util.encoders.DecoderException;
import org.jspecify.annotations.Nullable;
import pgahead.util.BadInputException;
import pgahead.util.InputFiles;
import pgahead.util.Units;

/** The client's certificate and key. Like libpq, it offers them to any server that asks, whichever authorities that names. */
final class ClientKey extends X509ExtendedKeyManager {
    private static final String ALIAS = "client";

    private final PrivateKey key;
    private final List<X509Certificate> chain;

    private ClientKey(PrivateKey key, List<X509Certificate> chain) {
        this.key = key;
        this.chain = chain;
    }

    /** Such a file holds the certificate too. */
    static boolean isPkcs12(Path keyFile) {
        return keyFile.toString().matches("(?is).*\\.(p12|pfx)");
    }

    static ClientKey read(Path keyFile, Optional<Path> certificate, Optional<String> password) {
        Supplier<char[]> passphrase = () -> password.map(String::toCharArray).orElseGet(() -> askPassphrase(keyFile));
        try {
            requirePrivate(keyFile);
            return isPkcs12(keyFile)
                    ? fromPkcs12(keyFile, password.orElse("").toCharArray())
                    : new ClientKey(
                            new JcaPEMKeyConverter().getPrivateKey(keyIn(keyFile, passphrase)),
                            TrustedRoots.certificatesIn(certificate.orElseThrow()));
        } catch (FileSystemException failure) {
            throw InputFiles.unreadable(keyFile, failure);
        } catch (IOException
                | GeneralSecurityException
                | OperatorCreationException
                | PKCSException
                | IllegalArgumentException
                | DecoderException failure) {
            throw new BadInputException(
                    "cannot use the client key " + keyFile + ": it is no private key, or sslpassword is wrong",
                    failure);
        }
    }

    /** A file may hold certificates and a curve's parameters before the key. One without PEM is taken for DER. */
    private static PrivateKeyInfo keyIn(Path file, Supplier<char[]> passphrase)
            throws IOException, OperatorCreationException, PKCSException {
        try (PEMParser pem = new PEMParser(new StringReader(InputFiles.readText(file, Units.MB)))) {
            for (Object next = pem.readObject(); next != null; next = pem.readObject()) {
                switch (next) {
                    case PrivateKeyInfo plain -> {
                        return plain;
                    }
                    case PEMKeyPair plain -> {
                        return plain.getPrivateKeyInfo();
                    }
                    case PEMEncryptedKeyPair encrypted -> {
                        return encrypted
                                .decryptKeyPair(new JcePEMDecryptorProviderBuilder()
                                        .setProvider(new BouncyCastleProvider())
                                        .build(passphrase.get()))
                                .getPrivateKeyInfo();
                    }
                    case PKCS8EncryptedPrivateKeyInfo encrypted -> {
                        return decrypt(encrypted, passphrase.get());
                    }
                    default -> {}
                }
            }
        }
        return derKey(ASN1Sequence.getInstance(Files.readAllBytes(file)), passphrase);
    }

    /** DER has no label, so the kind of its second field tells PKCS #1, SEC 1, and plain and encrypted PKCS #8 apart. */
    private static PrivateKeyInfo derKey(ASN1Sequence fields, Supplier<char[]> passphrase)
            throws IOException, OperatorCreationException, PKCSException {
        if (fields.size() < 2) {
            throw new IOException("too few fields");
        }
        if (fields.getObjectAt(0) instanceof ASN1Sequence) {
            return decrypt(new PKCS8EncryptedPrivateKeyInfo(fields.getEncoded()), passphrase.get());
        }
        return switch (fields.getObjectAt(1)) {
            case ASN1Integer _ ->
                new PrivateKeyInfo(
                        new AlgorithmIdentifier(PKCSObjectIdentifiers.rsaEncryption, DERNull.INSTANCE), fields);
            case ASN1OctetString _ ->
                new PrivateKeyInfo(
                        new AlgorithmIdentifier(
                                X9ObjectIdentifiers.id_ecPublicKey,
                                ECPrivateKey.getInstance(fields).getParametersObject()),
                        fields);
            default -> PrivateKeyInfo.getInstance(fields);
        };
    }

    private static PrivateKeyInfo decrypt(PKCS8EncryptedPrivateKeyInfo key, char[] passphrase)
            throws OperatorCreationException, PKCSException {
        return key.decryptPrivateKeyInfo(new JceOpenSSLPKCS8DecryptorProviderBuilder()
                .setProvider(new BouncyCastleProvider())
                .build(passphrase));
    }

    private static ClientKey fromPkcs12(Path file, char[] password) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(file.toFile(), password);
        for (String alias : Collections.list(store.aliases())) {
            if (store.getKey(alias, password) instanceof PrivateKey key) {
                return new ClientKey(
                        key,
                        Stream.of(store.getCertificateChain(alias))
                                .map(X509Certificate.class::cast)
                                .toList());
            }
        }
        throw new IOException("it has no key");
    }

    private static char[] askPassphrase(Path keyFile) {
        return Optional.ofNullable(System.console())
                .map(console -> console.readPassword("Pass phrase for %s: ", keyFile))
                .orElseThrow(() -> new BadInputException(
                        "the client key " + keyFile + " is encrypted; give sslpassword, or run this on a terminal"));
    }

    private static void requirePrivate(Path keyFile) throws IOException {
        if (keyFile.getFileSystem().supportedFileAttributeViews().contains("unix")) {
            int othersMask = Files.getAttribute(keyFile, "unix:uid").equals(0) ? 0b011_111 : 0b111_111;
            if (((int) Files.getAttribute(keyFile, "unix:mode") & othersMask) != 0) {
                throw new BadInputException("the client key " + keyFile
                        + " is open to other users; its permissions must be 0600, or 0640 if root owns it");
            }
        }
    }

    @Override
    public String chooseClientAlias(String[] keyTypes, Principal @Nullable [] issuers, @Nullable Socket socket) {
        return ALIAS;
    }

    @Override
    public String[] getClientAliases(String keyType, Principal @Nullable [] issuers) {
        return new String[] {ALIAS};
    }

    @Override
    public X509Certificate[] getCertificateChain(String alias) {
        return chain.toArray(X509Certificate[]::new);
    }

    @Override
    public PrivateKey getPrivateKey(String alias) {
        return key;
    }

    @Override
    public @Nullable String chooseServerAlias(String keyType, Principal @Nullable [] issuers, @Nullable Socket socket) {
        return null;
    }

    @Override
    public String[] getServerAliases(String keyType, Principal @Nullable [] issuers) {
        return new String[0];
    }
}
