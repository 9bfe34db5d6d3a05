pragma solidity 0.8.39;

import {Bridge} from "../src/Bridge.sol";
import {Post, Rotation, Stake, Withdrawal} from "../src/Messages.sol";
import {Base} from "./Base.sol";

interface GasMeter {
    struct Gas {
        uint64 limit;
        uint64 used;
        uint64 memoryUsed;
        int64 refunded;
        uint64 remaining;
    }

    function lastCallGas() external view returns (Gas memory);
}

/// The figures of docs/bridge.md. Each call is a transaction of its own, so its storage is cold.
/// forge-config: default.isolate = true
contract GasTest is Base {
    // Forge prints an event of this name.
    event log_named_uint(string call, uint256 gas);

    function note(string memory call) private returns (uint256 used) {
        used = GasMeter(address(VM)).lastCallGas().used;
        emit log_named_uint(call, used);
    }

    function climb(bytes32 leaf, uint256 depth) private pure returns (bytes32 root, bytes32[] memory proof) {
        (root, proof) = (leaf, new bytes32[](depth));
        for (uint256 i; i < depth; ++i) {
            root = join(root, proof[i] = keccak256(abi.encode(i)));
        }
    }

    function test_AnEscapeClaimCostsUnder200000AtTheMostAccounts() public {
        deposit(BOB, 1e12);
        Stake memory own = stake(1e9, 1e6);
        Post memory post = emptyPost(1);
        bytes32[] memory proof;
        (post.escapeRoot, proof) = climb(leafOf(abi.encode(own)), 33);
        uint64 late = deposit(BOB, 5);
        mature(post);
        skip(14 days);
        bridge.enterEscape(post);
        note("enterEscape");
        bridge.escapeClaim(own, proof);
        VM.assertLe(note("escapeClaim"), 199_999);
        bridge.refundDeposit(late, BOB, address(token), 5);
        note("refundDeposit");
    }

    function test_APostCostsUnder200000() public {
        deposit(BOB, 1e12);
        token.mint(address(this), 7);
        token.approve(address(bridge), 7);
        bridge.deposit(address(token), 7, Bridge.OwnerKind.Ed25519, keccak256("key"));
        note("deposit");
        Withdrawal memory one = withdrawal(1, 1e6);
        Post memory post = postWith(3, one);
        (post.previous, post.commit, post.escapeRoot) = (keccak256("a"), keccak256("b"), keccak256("c"));
        bytes32[] memory proof;
        (post.withdrawalRoot, proof) = climb(post.withdrawalRoot, 10);
        mature(emptyPost(1));
        mature(emptyPost(2));
        propose(post);
        VM.assertLe(note("proposePost"), 199_999);
        skip(CHALLENGE);
        bridge.claim(post, one, proof);
        note("claim");
        bridge.settle(1);
        note("settle");
        bytes32 id = propose(emptyPost(4));
        veto(id, 4);
        note("veto");
        voteToKill(id, 4, 5);
        note("voteToKill");
    }

    function test_TheCouncilsCallsCostUnder200000() public {
        pause(4);
        note("pause");
        bridge.unpause(unpausing(1));
        note("unpause");
        asGuardian(4);
        bridge.voteToExpel(0);
        note("voteToExpel");
        bridge.listToken(BOB, signed(digest("Listing(address token)", abi.encode(BOB)), 4));
        note("listToken");
        Rotation memory next = Rotation({nonce: 1, signers: addresses(300), guardians: addresses(400)});
        bridge.rotateSigners(next, signed(idOf(next), 4));
        VM.assertLe(note("rotateSigners"), 199_999);
        skip(72 hours);
        bridge.finishRotation(next);
        VM.assertLe(note("finishRotation"), 199_999);
    }
}
