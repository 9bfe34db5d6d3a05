pragma solidity 0.8.39;

import {Bridge} from "../src/Bridge.sol";
import {Proposal} from "../src/Dockets.sol";
import {Post, Rotation, Stake, Total, Withdrawal} from "../src/Messages.sol";
import {TestToken} from "../src/TestToken.sol";

/// The few of forge's cheat codes that these tests use.
interface Vm {
    function addr(uint256 key) external pure returns (address);
    function sign(uint256 key, bytes32 digest) external pure returns (uint8 v, bytes32 r, bytes32 s);
    function eip712HashStruct(string calldata definition, bytes calldata data) external pure returns (bytes32);
    function prank(address sender) external;
    function warp(uint256 time) external;
    function chainId(uint256 id) external;
    function getBlockTimestamp() external view returns (uint256);
    function expectRevert(bytes4 selector) external;
    function expectPartialRevert(bytes4 selector) external;
    function assertEq(uint256 left, uint256 right) external pure;
    function assertLe(uint256 left, uint256 right) external pure;
    function assertTrue(bool condition) external pure;
    function assertFalse(bool condition) external pure;
}

/// A bridge with one token, and operators who sign whatever they are asked. Signer `s` has the key 100 + s.
abstract contract Base {
    Vm internal constant VM = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
    uint48 internal constant CHALLENGE = 1 hours;
    address internal constant ALICE = address(0xa11ce);
    address internal constant BOB = address(0xb0b);

    Bridge internal bridge;
    TestToken internal token;

    function setUp() public virtual {
        VM.warp(1_800_000_000);
        token = new TestToken("T", 6);
        bridge = deploy(address(token));
    }

    function deploy(address listed) internal returns (Bridge) {
        address[] memory tokens = new address[](1);
        tokens[0] = listed;
        return new Bridge(addresses(100), addresses(200), tokens, CHALLENGE);
    }

    function skip(uint256 time) internal {
        VM.warp(VM.getBlockTimestamp() + time);
    }

    function deposit(address from, uint256 amount) internal returns (uint64 number) {
        token.mint(from, amount);
        VM.prank(from);
        token.approve(address(bridge), amount);
        VM.prank(from);
        bridge.deposit(address(token), amount, Bridge.OwnerKind.Ethereum, bytes32(uint256(uint160(from))));
        return bridge.events();
    }

    function propose(Post memory post) internal returns (bytes32 id) {
        id = bridge.idOf(post);
        bridge.proposePost(post, signed(id, 4));
    }

    function mature(Post memory post) internal returns (bytes32 id) {
        id = propose(post);
        skip(CHALLENGE);
    }

    function asGuardian(uint256 seat) internal {
        VM.prank(VM.addr(200 + seat));
    }

    function veto(bytes32 id, uint256 seat) internal {
        asGuardian(seat);
        bridge.veto(only(id));
    }

    function voteToKill(bytes32 id, uint256 from, uint256 until) internal {
        for (uint256 seat = from; seat < until; ++seat) {
            asGuardian(seat);
            bridge.voteToKill(only(id));
        }
    }

    function pause(uint256 seat) internal {
        asGuardian(seat);
        bridge.pause();
    }

    function withdrawal(uint64 id, uint128 amount) internal view returns (Withdrawal memory) {
        return Withdrawal({id: id, account: 1, token: address(token), amount: amount, recipient: ALICE});
    }

    function stake(uint128 equity, uint128 withdrawn) internal view returns (Stake memory) {
        return Stake({account: 1, token: address(token), exit: ALICE, equity: equity, withdrawn: withdrawn});
    }

    function emptyPost(uint64 number) internal view returns (Post memory post) {
        post.number = number;
        post.events = bridge.events();
    }

    function postWith(uint64 number, Withdrawal memory one) internal view returns (Post memory post) {
        post = emptyPost(number);
        (post.withdrawalRoot, post.withdrawals) = (leafOf(abi.encode(one)), 1);
        post.totals = new Total[](1);
        post.totals[0] = Total({token: one.token, amount: one.amount});
    }

    function postWith(uint64 number, Stake memory one) internal view returns (Post memory post) {
        post = emptyPost(number);
        post.escapeRoot = leafOf(abi.encode(one));
    }

    function anchorNumber() internal view returns (uint64 number) {
        (, number,,) = bridge.anchor();
    }

    function lastPost() internal view returns (Proposal memory) {
        return bridge.posts(bridge.postCount() - 1, 1)[0];
    }

    /// By forge's own EIP-712, which shares nothing with the contract's.
    function digest(string memory definition, bytes memory data) internal view returns (bytes32) {
        bytes32 domain = keccak256(
            abi.encode(
                keccak256("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"),
                keccak256("Sunbook"),
                keccak256("1"),
                block.chainid,
                address(bridge)
            )
        );
        return keccak256(abi.encodePacked(hex"1901", domain, VM.eip712HashStruct(definition, data)));
    }

    function idOf(Rotation memory rotation) internal view returns (bytes32) {
        return digest("Rotation(uint64 nonce,address[5] signers,address[5] guardians)", abi.encode(rotation));
    }

    function unpausing(uint64 number) internal view returns (bytes[] memory) {
        return signed(digest("Unpause(uint64 pause)", abi.encode(number)), 4);
    }

    function addresses(uint256 firstKey) internal pure returns (address[5] memory all) {
        for (uint256 seat; seat < 5; ++seat) {
            all[seat] = VM.addr(firstKey + seat);
        }
    }

    function signed(bytes32 id, uint256 count) internal pure returns (bytes[] memory) {
        return signedBy(100, id, count);
    }

    function signedBy(uint256 firstKey, bytes32 id, uint256 count) internal pure returns (bytes[] memory signatures) {
        address[5] memory signers = addresses(firstKey);
        signatures = new bytes[](count);
        for (uint256 seat; seat < count; ++seat) {
            uint256 rank;
            for (uint256 other; other < count; ++other) {
                if (signers[other] < signers[seat]) ++rank;
            }
            (uint8 v, bytes32 r, bytes32 s) = VM.sign(firstKey + seat, id);
            signatures[rank] = abi.encodePacked(r, s, v);
        }
    }

    function only(bytes32 id) internal pure returns (bytes32[] memory ids) {
        ids = new bytes32[](1);
        ids[0] = id;
    }

    function none() internal pure returns (bytes32[] memory) {
        return new bytes32[](0);
    }

    function leafOf(bytes memory encoded) internal pure returns (bytes32) {
        return keccak256(abi.encode(keccak256(encoded)));
    }

    function join(bytes32 a, bytes32 b) internal pure returns (bytes32) {
        return a < b ? keccak256(abi.encode(a, b)) : keccak256(abi.encode(b, a));
    }

    /// A tree in which each leaf joins all before it.
    function treeOf(bytes32[] memory leaves, uint256 index)
        internal
        pure
        returns (bytes32 root, bytes32[] memory proof)
    {
        if (leaves.length == 0) return (0, proof);
        proof = new bytes32[](leaves.length - (index == 0 ? 1 : index));
        uint256 filled;
        root = leaves[0];
        for (uint256 i = 1; i < leaves.length; ++i) {
            if (i >= index) proof[filled++] = i == index ? root : leaves[i];
            root = join(root, leaves[i]);
        }
    }
}
