pragma solidity 0.8.39;

/// The most that a post's withdrawals can draw of one token.
struct Total {
    address token;
    uint128 amount;
}

/// A checkpoint of the chain, with every withdrawal that the chain has not seen paid.
struct Post {
    uint64 number;
    bytes32 previous;
    bytes32 commit;
    bytes32 escapeRoot;
    uint64 events; // of this contract, that the checkpoint has applied
    bytes32 withdrawalRoot;
    uint32 withdrawals;
    Total[] totals;
}

struct Withdrawal {
    uint64 id;
    uint64 account;
    address token;
    uint128 amount;
    address recipient;
}

/// A leaf of the escape tree.
struct Stake {
    uint64 account;
    address token;
    address exit;
    uint128 equity;
    uint128 withdrawn; // in all posts up to this one
}

/// Both lists are by seat.
struct Rotation {
    uint64 nonce;
    address[5] signers;
    address[5] guardians;
}

/// EIP-712 struct hashes, and Merkle leaves. A leaf is hashed twice, so that no node can pass for one.
library Messages {
    function hash(Post calldata post) internal pure returns (bytes32) {
        bytes32[] memory totals = new bytes32[](post.totals.length);
        for (uint256 i; i < totals.length; ++i) {
            totals[i] = keccak256(abi.encode(keccak256("Total(address token,uint128 amount)"), post.totals[i]));
        }
        return keccak256(
            abi.encode(
                keccak256(
                    "Post(uint64 number,bytes32 previous,bytes32 commit,bytes32 escapeRoot,uint64 events,"
                    "bytes32 withdrawalRoot,uint32 withdrawals,Total[] totals)Total(address token,uint128 amount)"
                ),
                post.number,
                post.previous,
                post.commit,
                post.escapeRoot,
                post.events,
                post.withdrawalRoot,
                post.withdrawals,
                keccak256(abi.encodePacked(totals))
            )
        );
    }

    function hash(Rotation calldata rotation) internal pure returns (bytes32) {
        return keccak256(
            abi.encode(
                keccak256("Rotation(uint64 nonce,address[5] signers,address[5] guardians)"),
                rotation.nonce,
                keccak256(abi.encode(rotation.signers)),
                keccak256(abi.encode(rotation.guardians))
            )
        );
    }

    function hashListing(address token) internal pure returns (bytes32) {
        return keccak256(abi.encode(keccak256("Listing(address token)"), token));
    }

    function hashUnpause(uint64 pause) internal pure returns (bytes32) {
        return keccak256(abi.encode(keccak256("Unpause(uint64 pause)"), pause));
    }

    function leaf(Withdrawal calldata withdrawal) internal pure returns (bytes32) {
        return keccak256(abi.encode(keccak256(abi.encode(withdrawal))));
    }

    function leaf(Stake calldata stake) internal pure returns (bytes32) {
        return keccak256(abi.encode(keccak256(abi.encode(stake))));
    }
}
