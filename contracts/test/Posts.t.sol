pragma solidity 0.8.39;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {Council} from "../src/Council.sol";
import {Dockets, Status} from "../src/Dockets.sol";
import {Post} from "../src/Messages.sol";
import {Base} from "./Base.sol";

contract PostsTest is Base {
    uint256 private constant ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141;

    function refuses(bytes4 why, Post memory post, bytes[] memory signatures) private {
        VM.expectPartialRevert(why);
        bridge.proposePost(post, signatures);
    }

    function testFuzz_APostIsTypedData(Post calldata post) public view {
        string memory definition = "Post(uint64 number,bytes32 previous,bytes32 commit,bytes32 escapeRoot,"
            "uint64 events,bytes32 withdrawalRoot,uint32 withdrawals,Total[] totals)Total(address token,uint128 amount)";
        VM.assertTrue(bridge.idOf(post) == digest(definition, abi.encode(post)));
    }

    function test_Ruling34_FourSignersInAscendingOrderWithLowS() public {
        Post memory post = emptyPost(1);
        bytes32 id = bridge.idOf(post);
        refuses(Council.TooFewSignatures.selector, post, signed(id, 3));
        refuses(Council.NotASigner.selector, post, signedBy(102, id, 4));

        bytes[] memory signatures = signed(id, 4);
        signatures[1] = signatures[0];
        refuses(Council.SignersOutOfOrder.selector, post, signatures);

        signatures = signed(id, 4);
        (signatures[0], signatures[1]) = (signatures[1], signatures[0]);
        refuses(Council.SignersOutOfOrder.selector, post, signatures);

        signatures = signed(id, 4);
        (uint8 v, bytes32 r, bytes32 s) = ECDSA.parse(signatures[0]);
        signatures[0] = abi.encodePacked(r, ORDER - uint256(s), 55 - v);
        refuses(ECDSA.ECDSAInvalidSignatureS.selector, post, signatures);
    }

    function test_Ruling34_SignaturesHoldOnceAndForOneContract() public {
        Post memory post = emptyPost(1);
        bytes[] memory signatures = signed(propose(post), 4);
        refuses(Dockets.AlreadyProposed.selector, post, signatures);
        VM.chainId(5);
        (bool elsewhere,) = address(bridge).call(abi.encodeCall(bridge.proposePost, (post, signatures)));
        VM.chainId(31337);
        (bool another,) = address(deploy(address(token))).call(abi.encodeCall(bridge.proposePost, (post, signatures)));
        VM.assertFalse(elsewhere || another);
    }

    function test_OnlyAGuardianVetoesOrVotes() public {
        bytes32[] memory ids = only(propose(emptyPost(1)));
        VM.expectRevert(Council.NotAGuardian.selector);
        bridge.veto(ids);
        VM.expectRevert(Council.NotAGuardian.selector);
        bridge.voteToKill(ids);
    }

    function test_AVetoEndsWithTheChallengePeriod() public {
        bytes32 id = propose(emptyPost(1));
        skip(CHALLENGE - 1);
        veto(id, 0);
        VM.assertTrue(lastPost().status == Status.Vetoed);
        veto(mature(emptyPost(2)), 0);
        VM.assertEq(anchorNumber(), 2);
    }

    function test_AllFiveOverrideAVetoAtOnceAndForGood() public {
        Post memory post = emptyPost(1);
        bytes32 id = propose(post);
        veto(id, 0);
        bridge.proposePost(post, signed(id, 5));
        veto(id, 1);
        skip(CHALLENGE - 1);
        VM.assertEq(anchorNumber(), 0);
        skip(1);
        VM.assertEq(anchorNumber(), 1);
    }

    function test_FourOverrideAVetoAfterThreeDays() public {
        Post memory post = emptyPost(1);
        bytes32 id = propose(post);
        veto(id, 0);
        skip(72 hours - 1);
        refuses(Dockets.VetoStands.selector, post, signed(id, 4));
        skip(1);
        mature(post);
        VM.assertEq(anchorNumber(), 1);
    }

    function test_AFalsePostDoesNotTakeATrueOnesNumber() public {
        Post memory post = emptyPost(1);
        post.commit = keccak256("false");
        veto(propose(post), 0);
        bytes32 id = mature(emptyPost(1));
        (bytes32 anchor,,,) = bridge.anchor();
        VM.assertTrue(anchor == id);
    }

    function test_Ruling32_ThreeGuardiansKillAPostForGood() public {
        Post memory post = emptyPost(1);
        bytes32 id = propose(post);
        voteToKill(id, 0, 2);
        voteToKill(id, 0, 2);
        VM.assertTrue(lastPost().status == Status.Vetoed);
        bridge.proposePost(post, signed(id, 5));
        voteToKill(id, 2, 3);
        VM.assertTrue(lastPost().status == Status.Killed);
        skip(100 hours);
        refuses(Dockets.AlreadyProposed.selector, post, signed(id, 5));
        VM.assertEq(anchorNumber(), 0);
    }

    function test_KillingAFalseAnchorBringsBackTheBestTruePost() public {
        mature(emptyPost(1));
        bytes32 first = propose(emptyPost(500));
        bytes32 second = propose(emptyPost(600));
        mature(emptyPost(2));
        bridge.settle(10);
        Post memory late = emptyPost(600);
        late.commit = keccak256("late");
        refuses(Council.StaleNonce.selector, late, signed(bridge.idOf(late), 4));
        voteToKill(first, 0, 3);
        VM.assertEq(anchorNumber(), 600);
        voteToKill(second, 0, 3);
        VM.assertEq(anchorNumber(), 2);
    }

    function test_Ruling32_APauseDoesNotStopPosts() public {
        pause(0);
        mature(emptyPost(1));
        VM.assertEq(anchorNumber(), 1);
    }

    function testFuzz_Ruling32_TheAnchorIsTheHighestSurvivor(uint8[12] calldata numbers, uint24 fates) public {
        uint256 best;
        bytes32[12] memory ids;
        for (uint256 i; i < 12; ++i) {
            Post memory post = emptyPost(uint64(numbers[i]) + 1);
            post.commit = bytes32(i);
            ids[i] = propose(post);
            uint256 fate = (fates >> (2 * i)) & 3;
            if (fate == 1) veto(ids[i], 0);
            if (fate % 3 == 0 && post.number > best) best = post.number;
            skip(CHALLENGE / 12);
        }
        skip(CHALLENGE);
        for (uint256 i; i < 12; ++i) {
            if ((fates >> (2 * i)) & 3 == 2) voteToKill(ids[i], 0, 3);
            bridge.settle(numbers[i] % 4);
        }
        VM.assertEq(anchorNumber(), best);
    }
}
