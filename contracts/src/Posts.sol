pragma solidity 0.8.39;

import {Time} from "@openzeppelin/contracts/utils/types/Time.sol";
import {Council} from "./Council.sol";
import {Docket, Dockets, Proposal, Status} from "./Dockets.sol";
import {Messages, Post} from "./Messages.sol";

/// Posts and their challenge. The anchor is the highest-numbered post that has outlived its challenge period.
abstract contract Posts is Council {
    using Dockets for Docket;
    using Dockets for Proposal;

    uint48 public constant OVERRIDE_DELAY = 72 hours;
    uint48 public constant ESCAPE_DELAY = 14 days;
    uint256 private constant MOST_TOTALS = 1024; // so that any post fits into the chain's evidence
    uint256 private constant SETTLED_WITH_A_POST = 4;

    uint48 public immutable CHALLENGE_PERIOD;
    uint256 public immutable DEPLOYED_IN;
    uint48 private immutable DEPLOYED_AT;

    Docket internal _posts;
    // Time alone makes a post mature, so the anchor is found by going through them.
    uint40 private _settled;
    uint40 private _anchor;

    event PostProposed(bytes32 indexed id, Post post, bytes[] signatures);
    event Anchored(uint64 indexed number, uint64 post, bytes32 id);

    error Escaping();
    error BadChallengePeriod();
    error TooManyTotals();
    error PostsUnsettled();

    modifier beforeEscape() {
        require(!escaped, Escaping());
        _;
    }

    constructor(uint48 challengePeriod) {
        require(challengePeriod > 0 && challengePeriod <= OVERRIDE_DELAY, BadChallengePeriod());
        (CHALLENGE_PERIOD, DEPLOYED_IN, DEPLOYED_AT) = (challengePeriod, block.number, Time.timestamp());
    }

    function proposePost(Post calldata post, bytes[] calldata signatures) external beforeEscape {
        require(post.totals.length <= MOST_TOTALS, TooManyTotals());
        bytes32 id = idOf(post);
        settle(SETTLED_WITH_A_POST);
        // The anchor has all that an earlier one could pay, and the chain may no longer know it from a false one.
        require(post.number > (_anchor == 0 ? 0 : _posts.inPlace(_anchor).number), StaleNonce());
        bool unanimous = _checkSignatures(id, signatures);
        _posts.propose(Dockets.draft(id, post.number, CHALLENGE_PERIOD, roster), unanimous, OVERRIDE_DELAY);
        emit PostProposed(id, post, signatures);
    }

    /// Of posts or rotations.
    function veto(bytes32[] calldata ids) external beforeEscape {
        uint8 seat = _guardianSeat();
        for (uint256 i; i < ids.length; ++i) {
            _posts.veto(ids[i], seat, roster);
            _rotations.veto(ids[i], seat, roster);
        }
    }

    /// A vote is also a veto. Three votes kill for good, even what has matured.
    function voteToKill(bytes32[] calldata ids) external beforeEscape {
        uint8 seat = _guardianSeat();
        for (uint256 i; i < ids.length; ++i) {
            _posts.voteToKill(ids[i], seat, roster);
            _rotations.voteToKill(ids[i], seat, roster);
        }
        while (_anchor != 0 && _posts.inPlace(_anchor).status == Status.Killed) {
            _settled = _anchor = _posts.inPlace(_anchor).below;
        }
    }

    function postCount() external view returns (uint256) {
        return _posts.all.length;
    }

    function posts(uint256 skipped, uint256 most) external view returns (Proposal[] memory) {
        return _posts.page(skipped, most);
    }

    /// As it will be once all is settled. The id is zero if there is none yet.
    function anchor() external view returns (bytes32 id, uint64 number, uint256 escapeFrom, uint256 unsettled) {
        uint256 best = _anchor;
        for (uint256 place = _settled + 1; !escaped && _isDue(place); ++place) {
            if (_beats(place, best)) best = place;
            ++unsettled;
        }
        (id, number, escapeFrom) = _describe(best);
    }

    function settle(uint256 most) public beforeEscape {
        (uint40 place, uint40 best) = (_settled, _anchor);
        for (; most > 0 && _isDue(place + 1); --most) {
            if (!_beats(++place, best)) continue;
            _posts.inPlace(place).below = best;
            best = place;
        }
        if (best != _anchor) emit Anchored(++events, _posts.inPlace(best).number, _posts.inPlace(best).id);
        (_settled, _anchor) = (place, best);
    }

    function idOf(Post calldata post) public view returns (bytes32) {
        return _hashTypedDataV4(Messages.hash(post));
    }

    function _settledAnchor(uint256 most) internal returns (bytes32 id, uint64 number, uint256 escapeFrom) {
        settle(most);
        require(!_isDue(_settled + 1), PostsUnsettled());
        return _describe(_anchor);
    }

    function _describe(uint256 place) private view returns (bytes32 id, uint64 number, uint256 escapeFrom) {
        if (place == 0) return (0, 0, DEPLOYED_AT + ESCAPE_DELAY);
        Proposal storage post = _posts.inPlace(place);
        return (post.id, post.number, post.time + ESCAPE_DELAY);
    }

    function _isDue(uint256 place) private view returns (bool) {
        return place <= _posts.all.length && !_posts.inPlace(place).isPending();
    }

    function _beats(uint256 place, uint256 best) private view returns (bool) {
        Proposal storage post = _posts.inPlace(place);
        return post.isMature() && (best == 0 || post.number > _posts.inPlace(best).number);
    }
}
